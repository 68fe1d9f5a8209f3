import type { Request } from "./request.ts";
import { Response } from "./response.ts";

/** Answers a request for a data: URL, which holds its own content. */
export function fetchData(request: Request): Response {
  const [url] = request.url.split("#");
  const [, type, base64, escaped] = /^data:([^,]*?)(; *base64 *)?,(.*)$/i.exec(url) ?? [];
  if (escaped === undefined) throw new TypeError("fetch failed: a data: URL needs a comma");
  // A parsed URL is ASCII, so each character stands for one byte.
  const unescaped = escaped.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  const bytes = base64 ? Uint8Array.fromBase64(unescaped) : Uint8Array.from(unescaped, (byte) => byte.charCodeAt(0));
  const headers = { "content-type": type.trim().replace(/^;/, "text/plain;") || "text/plain;charset=US-ASCII" };
  return Object.assign(new Response(bytes, { headers, statusText: "OK" }), { url, type: "basic" });
}
