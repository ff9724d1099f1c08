// Building the page. A string only ever becomes a text node, so a user's words cannot be markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

/** Attributes that begin with `--` are custom properties: the page's policy bars `style`. */
function filled(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const calendar = (parts) => {
  const format = new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" });
  return (time) => format.format(new Date(time));
};

export const longDate = calendar({ day: "numeric", month: "long", year: "numeric" });
export const date = calendar({ day: "numeric", month: "short", year: "numeric" });
export const day = calendar({ day: "numeric", month: "short" });
export const month = calendar({ month: "short" });
export const monthAndYear = calendar({ month: "short", year: "numeric" });
export const clock = calendar({ hour: "2-digit", minute: "2-digit" });

export const number = (value) => value.toLocaleString("en-GB");
export const percent = (share) => `${Math.round(share * 100)}%`;

/** A status, or something that happened to a memory, in that status's colour. */
export const chip = (tone, text = tone) => html("span", { class: "chip", "data-tone": tone }, text);
