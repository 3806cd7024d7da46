id: asks-for-a-person
name: The user asks for a person
definition: After an answer from the agent, the user asks to talk to a human instead.
owner: agent-team
tags: [experience]
scope: messages.exists(m, m.role == "user" && m.turn > 1)
detector:
  # English phrases only.
  rule: >-
    messages.filter(m, m.role == "user" && m.turn > 1 && m.text.matches(r"(?i)\b"
      + r"((speak|talk|speaking|talking) (to|with)|(transfer|connect|put) me( through)? (to|with)|get me|i (want|need)) "
      + r"(an? |your )?((real|live|actual) (person|agent)|human|supervisor|manager|representative)\b")
      && !m.text.matches(r"(?i)\b(no need|don['’]t (want|need)|do not (want|need)|rather not)( \w+){0,4} (human|person|agent)"))
examples:
  - match: true
    session:
      messages:
        - { turn: 1, role: user, text: My refund has not come. }
        - { turn: 1, role: assistant, text: Refunds take five days. }
        - { turn: 2, role: user, text: It has been ten. Let me talk to a human. }
  - match: false
    session:
      messages:
        - { turn: 1, role: user, text: Can you book the trip? }
        - { turn: 1, role: assistant, text: Shall I go ahead? }
        - { turn: 2, role: user, text: I have to talk to my manager first. }
