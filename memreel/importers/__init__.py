"""Files of chat as turns. The format is recognised from the content.

bytes ─ files, archives ─► text ─ json_records, tables ─► records ─ shapes ─► conversations
      and messages ─ fields, speakers, times ─► turns ─ identity ─► ids that come out the same again
"""

from memreel.importers.files import read_turns
from memreel.importers.items import Found, Item, Options, Problem, Skipped

__all__ = ["Found", "Item", "Options", "Problem", "Skipped", "read_turns"]
