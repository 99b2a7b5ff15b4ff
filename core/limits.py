from coral_board import text

BODY_BYTES = text.BODY_BYTES
# JSON may spell each byte of the largest body in six, and a hook carries a tool's whole output.
REQUEST_BYTES = 64 * BODY_BYTES
TITLE_CHARACTERS = 512
NAME_CHARACTERS = 200
TEAM_SIZE = 64
WRITES_PER_MINUTE = 600
PAGE_SIZE = 1000
# A page ends before the row whose text would exceed this.
PAGE_BYTES = 2 * 1024 * 1024
# The largest number that every supported database takes as an id.
LARGEST_ID = 2**63 - 1
