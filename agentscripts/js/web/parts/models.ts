// Stands in for the servers of OpenAI and Anthropic, so that their clients reach the host's provider.

import { placeholderKey } from "../../runtime/keys.ts";
import type { Request } from "../fetch/request.ts";
import type { Response } from "../fetch/response.ts";
import { chat } from "../models/chat.ts";
import { complete } from "../models/complete.ts";
import { messages } from "../models/messages.ts";
import { type Api, invalid, type Json, unsupported } from "../models/request.ts";
import { responses } from "../models/responses.ts";

/** Answers a request for a model, whatever its base URL. It returns undefined for any other request. */
export function serve(request: Request): Promise<Response> | undefined {
  const header = (name: string) => request.headers.get(name) ?? "";
  const address = request.url.replace(/[?#].*/, "");
  const hasPlaceholder = ["authorization", "x-api-key", "api-key"].some((name) => header(name).endsWith(placeholderKey));
  // Many services have a path like the last two.
  const isModelClient =
    hasPlaceholder ||
    /^https:\/\/api\.(openai|anthropic)\.com\//.test(address) ||
    /^(Azure)?OpenAI\/|\bai-sdk\//.test(header("user-agent")) ||
    header("anthropic-version") !== "";
  const path = request.method === "POST" ? address : "";
  if (path.endsWith("/chat/completions")) return respond(request, chat);
  if (path.endsWith("/responses") && isModelClient) return respond(request, responses);
  if (path.endsWith("/messages") && isModelClient) return respond(request, messages);
  return hasPlaceholder ? respond(request, undefined) : undefined;
}

async function respond(request: Request, api: Api | undefined): Promise<Response> {
  try {
    if (!api) unsupported(`the endpoint ${request.method} ${request.url}`);
    const body: Json = await request.json();
    if (typeof body !== "object" || body === null) invalid("the request's body must be a JSON object");
    const written = api.write(await complete(api.read(body), body.model, request.signal), body);
    if (body.stream) return response(200, "text/event-stream", api.stream(written, body).join(""));
    return response(200, "application/json", JSON.stringify(written));
  } catch (thrown) {
    request.signal.throwIfAborted();
    const { code = "invalid_request", message } = thrown as Error & { code?: string };
    const error = {
      type: "invalid_request_error",
      code: code === "context_overflow" ? "context_length_exceeded" : code,
      message: `rssrun: ${message}`,
      param: null,
    };
    // No client retries this status, and the host has done whatever retrying could help.
    return response(400, "application/json", JSON.stringify({ type: "error", error }));
  }
}

function response(status: number, type: string, body: string): Response {
  const fetch = __rssrun.load("fetch") as typeof import("./fetch.ts");
  return new fetch.Response(body, { status, headers: { "content-type": type } });
}
