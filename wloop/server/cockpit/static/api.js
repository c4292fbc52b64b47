export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** The API's answer, or a Refusal in words for a person. */
export async function request(url, body) {
  const method = body === undefined ? "GET" : "POST";
  const headers = { "Content-Type": "application/json", "X-Wloop-Key": localStorage["wloop-key"] ?? "" };
  let response;
  try {
    response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  } catch {
    throw new Refusal("unreachable", "wloop did not answer. Is `wloop serve` running?");
  }
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  throw new Refusal(answer.code ?? "failed", answer.message ?? `wloop answered with status ${response.status}.`);
}
