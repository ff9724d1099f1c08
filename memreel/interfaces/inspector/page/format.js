// Dates and numbers, as the page spells them.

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
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

export const momentName = ({ isNow, at }) => (isNow ? "now" : date(at));
