# A writer and a critic, who take turns until the critic is content. From the repository's root:
#
#   troupe run -w examples/writers "A notice for a lost cat."
agent: review
