id: low-cache-use
name: The prompt cache is hardly used
definition: Over three or more long model calls, less than a fifth of the input was read from the provider's cache.
owner: agent-team
priority: low
severity: info
tags: [cost]
# Providers cache no prompt under about 1,000 tokens. A call whose SDK reports no cache figure has 0 in both fields.
scope: size(modelCalls.filter(c, c.thread == "main" && c.cachedTokens + c.uncachedTokens >= 2048)) >= 3
detector:
  rule: >-
    4 * sum(modelCalls.filter(c, c.thread == "main").map(c, c.cachedTokens))
      < sum(modelCalls.filter(c, c.thread == "main").map(c, c.uncachedTokens))
examples:
  - match: true
    session:
      modelCalls: [{ uncachedTokens: 5000 }, { uncachedTokens: 5200 }, { uncachedTokens: 5400 }]
  - match: false
    session:
      modelCalls:
        - { uncachedTokens: 5000 }
        - { cachedTokens: 4992, uncachedTokens: 208 }
        - { cachedTokens: 5120, uncachedTokens: 280 }
  - match: false
    note: the SDK says nothing of the cache
    session:
      modelCalls: [{ inputTokens: 5000 }, { inputTokens: 5200 }, { inputTokens: 5400 }]
