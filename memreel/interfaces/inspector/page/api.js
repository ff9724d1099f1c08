// Talking to the server. Paths are relative, so the page works under a proxy's prefix too.

const TOKEN = "memreel-token";

/** `status` is 0 if there was no answer. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const useToken = (token) => sessionStorage.setItem(TOKEN, token.trim());

let line = new AbortController();

/** No time limit suits every request, so they all end when the pulse fails. */
export function hangUp() {
  line.abort();
  line = new AbortController();
}

/** Fields that are null or undefined are left out, and a list repeats its name. */
export const parameters = (fields) =>
  new URLSearchParams(
    Object.entries(fields).flatMap(([name, values]) =>
      [values ?? []].flat().map((value) => [name, value]),
    ),
  );

export const get = (path, query, signal) => call(`${path}?${parameters(query)}`, { signal });

export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/** A plain link could not carry the token. */
export async function save(path, query, download) {
  const href = URL.createObjectURL(await call(`${path}?${parameters(query)}`, {}, "blob"));
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}

async function call(url, { signal = line.signal, ...options }, reader = "json") {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  const silence = () => Promise.reject(new Refusal(0, "The server does not answer."));
  const response = await fetch(url, { ...options, headers, signal }).catch(silence);
  if (response.ok) return response[reader]().catch(silence);
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.detail ?? `HTTP ${response.status}`);
}
