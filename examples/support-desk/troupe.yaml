# A bicycle shop's support desk. From the repository's root:
#
#   troupe chat -w examples/support-desk
agent: desk
