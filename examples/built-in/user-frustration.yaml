id: user-frustration
name: The user is frustrated
definition: After an answer from the agent, the user says in plain words that they are annoyed with it.
owner: agent-team
tags: [experience]
# Anger in the first message is about something that happened before the agent spoke.
scope: messages.exists(m, m.role == "user" && m.turn > 1)
detector:
  # English phrases only. Add your users' own, or use a judge for other languages and for sarcasm.
  rule: >-
    messages.filter(m, m.role == "user" && m.turn > 1 && m.text.matches(r"(?i)\b("
      + r"(this|that|it)(['’]s| is)( \w+)? (ridiculous|useless|unacceptable|absurd|pointless|frustrating|infuriating)"
      + r"|you(['’]re| are)( (so|really|completely|just))? (useless|hopeless|no help|not (helping|listening))"
      + r"|i(['’]m| am)( (so|really|very|getting|extremely))* (frustrated|annoyed|angry|fed up)"
      + r"|(stupid|useless|dumb) (bot|ai|assistant|machine)|waste of (my )?time|wtf|what the (hell|fuck))\b")
      && !m.text.matches(r"(?i)\b(not|never) (ridiculous|useless|unacceptable|absurd|pointless|frustrating)"))
examples:
  - match: true
    session:
      messages:
        - { turn: 1, role: user, text: Cancel my order. }
        - { turn: 1, role: assistant, text: Have you seen our help pages? }
        - { turn: 2, role: user, text: This is ridiculous. Just cancel it. }
  - match: false
    note: angry about the parcel, before the agent said anything
    session:
      messages:
        - { turn: 1, role: user, text: I'm so frustrated. My parcel is late again. }
        - { turn: 1, role: assistant, text: I have sent a new one. }
        - { turn: 2, role: user, text: Thank you. }
