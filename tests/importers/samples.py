"""Small files in each format, and a way to read them."""

import io
import json
import zipfile

from memreel.importers import Found, Options, Problem, Skipped, read_turns

MAY_FIRST = 1_714_557_600  # 2024-05-01 10:00 UTC


class Reading:
    def __init__(self, path, **options):
        items = list(read_turns(path, Options(**{"user_id": "ana"} | options)))
        self.turns = [item.turn for item in items if isinstance(item, Found)]
        self.problems = [(i.where, i.cause) for i in items if isinstance(i, Problem)]
        self.skipped = {}
        for item in items:
            if isinstance(item, Skipped):
                self.skipped[item.what] = self.skipped.get(item.what, 0) + item.count
        self.said = [(turn.role, turn.content) for turn in self.turns]
        self.texts = [turn.content for turn in self.turns]
        self.ids = [turn.id for turn in self.turns]
        self.times = [turn.at and turn.at.isoformat() for turn in self.turns]


def reader(folder):
    def read(content, **options):
        """Bytes, text, or a value to save as JSON, in a file whose name gives nothing away."""
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path = folder / "file"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return Reading(path, **options)

    return read


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def node(parent, role, content, second=None, **message):
    if isinstance(content, str):
        content = {"content_type": "text", "parts": [content]}
    at = None if second is None else MAY_FIRST + second
    message = {"author": {"role": role}, "content": content, "create_time": at} | message
    return {"parent": parent, "message": message}


def chatgpt():
    photo = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://1"}
    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {
        "last": node("output", "assistant", "About 1,222 degrees.", 9),
        "root": {"parent": None, "message": None},
        "hidden": node("root", "system", "Be brief.", metadata=hidden),
        "ask": node("hidden", "user", {"parts": [photo, "How hot is cone 6?"]}, 0),
        "regenerated": node("ask", "assistant", "No idea.", 1),
        "thought": node("ask", "assistant", {"content_type": "thoughts", "thoughts": []}, 2),
        "code": node("thought", "assistant", {"text": "cone(6)"}, 3, recipient="python"),
        "output": node("code", "tool", {"content_type": "execution_output", "text": "1222"}),
    }
    return {"id": "c1", "title": "Kiln", "mapping": mapping, "current_node": "last"}
