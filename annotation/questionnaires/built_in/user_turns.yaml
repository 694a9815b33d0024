# The scales and the repetition classes follow the cited paper. The wording around them is ours.
name: user_turns
title: Anger, satisfaction and repetition
description: Three questions about each user turn. They give anger and turn satisfaction.
citation: Lopes et al. (2016), “The SpeDial Datasets”, sections 3 and 4.1.
unit: turn
speaker: user
instructions: |
  You will see a conversation between a user and an automated system. Judge only the highlighted user turn. If it has a recording, listen to it first.

  - Shouting and offensive language are signs of anger.
  - A user can be unsatisfied without being angry.
  - For repetition, compare what the turn asks for with the user's other turns. The words need not be the same.
questions:
  - name: mood
    title: Mood
    text: How does the user come across in this turn?
    options: [Very angry, Angry, Slightly angry, Neutral, Friendly]
  - name: turn_satisfaction
    title: Turn satisfaction
    text: How satisfied is the user at this point?
    options: [Very unsatisfied, Unsatisfied, Neutral, Satisfied, Very satisfied]
  - name: repetition
    title: Repetition
    text: Does this turn repeat another of the user's turns?
    kind: nominal
    options:
      - {value: 0, label: No repetition}
      - {value: 1, label: Total, hint: It is a complete repetition.}
      - {value: 2, label: Partial, hint: All that it says matches a part of another turn.}
      - {value: 3, label: Mixed, hint: "Some of it is repeated, and some is new."}
scores:
  - {name: anger, title: Anger, rule: one_of, of: [mood], values: [1, 2, 3]}
