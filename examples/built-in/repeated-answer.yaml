id: repeated-answer
name: The agent repeats itself
definition: The agent gives word for word the answer of the turn before, although the user said something else.
owner: agent-team
tags: [quality, loops]
scope: messages.exists(m, m.role == "assistant" && m.turn > 1)
detector:
  # A short answer, such as "Done.", is often right twice.
  rule: >-
    messages.filter(m, m.role == "assistant" && size(m.text) >= 40
      && messages.exists(e, e.turn == m.turn - 1 && e.role == "assistant" && e.text == m.text)
      && !messages.exists(u, u.turn == m.turn && u.role == "user"
        && messages.exists(v, v.turn == m.turn - 1 && v.role == "user" && v.text == u.text)))
examples:
  - match: true
    session:
      messages:
        - { turn: 1, role: user, text: Cancel my order. }
        - { turn: 1, role: assistant, text: Please give me the number of your order first. }
        - { turn: 2, role: user, text: It is 17. }
        - { turn: 2, role: assistant, text: Please give me the number of your order first. }
  - match: false
    note: the same question deserves the same answer
    session:
      messages:
        - { turn: 1, role: user, text: When do you open? }
        - { turn: 1, role: assistant, text: We open at nine on every day but Sunday and holidays. }
        - { turn: 2, role: user, text: When do you open? }
        - { turn: 2, role: assistant, text: We open at nine on every day but Sunday and holidays. }
