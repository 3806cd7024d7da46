# Settings for `signals serve`. Every key is optional, and ${NAME} reads an environment variable.

# How long a session must be silent before its detectors run.
quietPeriod: 2m

# The clock that your traffic follows. Alerts learn the usual rate of each of its hours and days.
# timeZone: Europe/Berlin

# Where pages go. Check a channel with `signals notify --test`.
# channels:
#   team:
#     slack: { url: "${SLACK_WEBHOOK_URL}" }
#   oncall:
#     pagerduty: { routingKey: "${PAGERDUTY_KEY}" }

# The channels of each owner. The starter signals belong to agent-team.
# owners:
#   agent-team: [team, oncall]

# The model behind judge detectors: any OpenAI-compatible server.
# judge:
#   baseUrl: https://api.openai.com/v1
#   apiKey: "${OPENAI_API_KEY}"
