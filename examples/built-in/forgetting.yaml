id: forgetting
name: The agent forgets what it was told
definition: The user has to point out that they gave the same information earlier in the conversation.
owner: agent-team
tags: [quality]
scope: messages.exists(m, m.role == "user" && m.turn > 1)
detector:
  # English phrases only.
  rule: >-
    messages.filter(m, m.role == "user" && m.turn > 1 && m.text.matches(r"(?i)\b("
      + r"i(['’]ve| have)? (already|just) (told|gave|given|sent) you|i (already|just) (said|answered) (that|this|it|so)"
      + r"|i told you (already|before|earlier|twice)|you(['’]ve| have)? (already|just) asked"
      + r"|you(['’]ve| have)? forgot(ten)?|you keep (asking|forgetting)|how many times (do|must) i)\b"))
examples:
  - match: true
    session:
      messages:
        - { turn: 1, role: user, text: Order 17 is late. }
        - { turn: 1, role: assistant, text: What is the order's number? }
        - { turn: 2, role: user, text: I already told you. It is 17. }
  - match: false
    note: it is the user who forgot
    session:
      messages:
        - { turn: 1, role: user, text: Hello. }
        - { turn: 1, role: assistant, text: How can I help? }
        - { turn: 2, role: user, text: I forgot my password. }
