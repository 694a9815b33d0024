# The labels follow the cited paper. The wording and “Cannot tell” are ours.
name: gender_and_success
title: Gender and task success
description: Two questions about a whole call. The first needs its audio.
citation: Lopes et al. (2016), “The SpeDial Datasets”, section 3.
unit: dialog
instructions: |
  Listen to the whole conversation between a user and an automated system, or read it if there is no recording.

  - Go by the user's voice for the first question. Without a recording, choose “Cannot tell”.
  - A conversation is successful if the system correctly answered what the user wanted.
questions:
  - name: gender
    title: Gender
    text: What does the user's voice sound like?
    kind: nominal
    options:
      - {value: female, label: Female}
      - {value: male, label: Male}
      - {value: mixed, label: Mixed, hint: Two people of different gender speak.}
      - {value: cannot tell, label: Cannot tell, off_scale: true}
  - name: task_success
    title: Task success
    text: Did the system correctly answer what the user wanted?
    kind: nominal
    options:
      - {value: 0, label: Unsuccessful}
      - {value: 1, label: Successful}
