# A clinic's intake form, filled in within ten minutes. From the repository's root:
#
#   troupe chat -w examples/patient-intake
#   troupe artifacts -w examples/patient-intake --csv > patients.csv
agent: intake
