import { fetchData } from "../fetch/data.ts";
import { Headers } from "../fetch/headers.ts";
import { fetchFromHost } from "../fetch/host.ts";
import { type Init, Request } from "../fetch/request.ts";
import { Response } from "../fetch/response.ts";
import { load } from "../load.ts";
import { nameClasses } from "../values.ts";

nameClasses({ Headers, Request, Response });

export { Headers, Request, Response };

export async function fetch(input: unknown, init?: Init): Promise<object> {
  const request = new Request(input, init);
  request.signal.throwIfAborted();
  if (request.url.startsWith("data:")) return fetchData(request);
  return load("models").serve(request) ?? fetchFromHost(request);
}
