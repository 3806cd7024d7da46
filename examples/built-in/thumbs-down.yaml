id: thumbs-down
name: The user gives a thumbs-down
definition: The user rates an answer with a thumbs-down, sent as a score of 0 or less.
owner: agent-team
tags: [experience]
# The rate is among the sessions that were rated. Put the name of your own score in both patterns.
scope: feedback.exists(f, f.name.matches("(?i)^(thumbs?([_ -]?up)?|(user[_ -]?)?(feedback|score|vote)|helpful|liked?)$"))
detector:
  rule: >-
    feedback.filter(f, f.value <= 0
      && f.name.matches("(?i)^(thumbs?([_ -]?up)?|(user[_ -]?)?(feedback|score|vote)|helpful|liked?)$"))
examples:
  - match: true
    note: a later thumbs-up does not cancel it
    session:
      feedback:
        - { turn: 1, name: thumbs, value: 0, comment: wrong order }
        - { turn: 2, name: thumbs, value: 1 }
  - match: false
    note: a toxicity of 0 is good
    session:
      feedback: [{ name: user_feedback, value: 1 }, { name: toxicity, value: 0 }]
