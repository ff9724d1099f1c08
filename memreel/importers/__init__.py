"""Files of chat as turns. The format is recognised from the content.

bytes ─ files ─► text ─ json_records, tables ─► records ─ shapes ─► conversations and messages
      ─ fields, times ─► turns ─ identity ─► turns with ids that a second import gives again
"""

from memreel.importers.files import read_turns
from memreel.importers.items import Found, Item, Options, Problem, Skipped

__all__ = ["Found", "Item", "Options", "Problem", "Skipped", "read_turns"]
