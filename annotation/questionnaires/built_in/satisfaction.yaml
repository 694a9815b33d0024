# The questions and options are quoted from the cited paper. The instructions are ours.
name: satisfaction
title: Dialog satisfaction
description: >-
  Five questions about a whole dialog. They give satisfaction, perceived task completion and
  task success.
citation: >-
  Yang, Levow and Meng (2012), “Predicting User Satisfaction in Spoken Dialog System Evaluation
  With Collaborative Filtering”, Table V.
unit: dialog
instructions: |
  You will read a conversation between a user and an automated system. Read it to the end, imagine that you were the user, and answer five questions. We want your own honest impression.

  - Judge the system, not the user. Slang, typing slips and impatience are not the system's fault.
  - If the user was speaking, their words may have been written down by a speech recogniser, so some can look odd. Go by what they most likely meant.
  - The first question is about you. If you cannot work out what the user wanted, say so there, and answer the rest as well as you can.
  - Getting there and getting there easily are different things. A system that gives the right answer after asking the same thing four times is successful (question 2), but may still be poor (questions 3 and 4).
  - “Constraint relaxation” (question 5) means settling for something other than what was first asked for. If there is no bus at 5:00 and the system offers 5:30, the system relaxed a constraint. If the user says “then try 6:00”, the user did.
  - A system that rightly says that there is no such bus, table or ticket has succeeded in spotting that no solution exists.

  Two worked examples:

  - The user asks for the next bus to the airport. The system checks the stop once and gives a time. The wish is clear (Entirely), the system is Entirely successful, works Completely as expected and is Good or Very good. The category is TS:S.
  - The user says “downtown” three times, the system keeps offering “Dormont”, and the user hangs up. The wish is still clear (Entirely), but the system is Entirely unsuccessful, works Not at all as expected and is Very poor. The category is TS:Fs.
questions:
  - name: q1
    title: Rater's confidence
    text: Do you think you understand from the dialog what the user wanted?
    options:
      - {value: 1, label: No clue}
      - {value: 2, label: A little bit}
      - {value: 3, label: Somewhat}
      - {value: 4, label: Mostly}
      - {value: 5, label: Entirely}
  - name: q2
    title: Perceived task completion
    text: Do you think the system is successful in providing the information that the user wanted?
    options:
      - {value: 1, label: Entirely unsuccessful}
      - {value: 2, label: Mostly unsuccessful}
      - {value: 3, label: Half successful/unsuccessful}
      - {value: 4, label: Mostly successful}
      - {value: 5, label: Entirely successful}
  - name: q3
    title: Expected behavior
    text: Does the system work the way you expect it?
    options:
      - {value: 1, label: Not at all}
      - {value: 2, label: Barely}
      - {value: 3, label: Somewhat}
      - {value: 4, label: Almost}
      - {value: 5, label: Completely}
  - name: q4
    title: Overall performance
    text: Overall, do you think that this is a good system?
    options:
      - {value: 1, label: Very poor}
      - {value: 2, label: Poor}
      - {value: 3, label: Fair}
      - {value: 4, label: Good}
      - {value: 5, label: Very good}
  - name: q5
    title: Category of task success
    text: What category do you think the dialog belongs to?
    kind: nominal
    ordered: true
    options:
      - value: 1
        label: TS:Fu – Failed because of the user behavior, due to non-cooperative user behavior
      - value: 2
        label: TS:Fs – Failed because of the system behavior, due to system inadequacies
      - value: 3
        label: TS:SN – Succeeded in spotting that no solution exists
      - value: 4
        label: TS:CsCu – Succeeded with constraint relaxation both from the system and from the user
      - value: 5
        label: TS:Cu – Succeeded with constraint relaxation by the user
      - value: 6
        label: TS:Cs – Succeeded with constraint relaxation by system
      - value: 7
        label: TS:S – Succeeded
scores:
  - {name: satisfaction, title: Satisfaction, rule: mean, of: [q3, q4]}
  - {name: task_success, title: Task success, rule: one_of, of: [q5], values: [3, 4, 5, 6, 7]}
