# A lesson that lasts exactly eight turns. From the repository's root:
#
#   troupe chat -w examples/poetry-lesson
#   troupe artifacts -w examples/poetry-lesson
agent: lesson
