// Talking to the server. Paths are relative, so the page works under a proxy's prefix too.

const TOKEN = "memreel-token";

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const useToken = (token) => sessionStorage.setItem(TOKEN, token.trim());

export const get = (path, query) => call(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

async function call(url, options) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Refusal(0, "The server does not answer.");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
  throw new Refusal(response.status, problem.detail);
}

/**
 * Runs `task` now or, if it is running, once more when it ends. However fast the slider is
 * dragged, the server folds one moment at a time, and the last one is drawn last.
 */
export function oneAtATime(task) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
