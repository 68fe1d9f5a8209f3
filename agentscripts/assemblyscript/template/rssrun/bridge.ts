import { Json } from "./json";
import * as host from "./rssrun_v1";
import { Failure, runFinish } from "./wire";

/** What a request came to. AssemblyScript cannot catch, so check `error`, or `unwrap`. */
export class Result<T> {
  constructor(
    readonly error: Failure | null,
    private value: T,
  ) {}

  /** Returns the value, or fails the run with the error. */
  unwrap(): T {
    const error = this.error;
    if (error) fail(error.code, error.message);
    return this.value;
  }

  map<U>(convert: (value: T) => U): Result<U> {
    return new Result<U>(this.error, convert(this.value));
  }
}

/** Sends one request with the fields of an object. The rest of the SDK is built on it. */
export function request(op: string, fields: Json = Json.object()): Result<Json> {
  const sent = String.UTF8.encode(fields.set("op", op).raw, false, String.UTF8.ErrorMode.REPLACE);
  const received = new ArrayBuffer(host.call(sent, sent.byteLength));
  host.reply(received);
  const reply = new Json(String.UTF8.decode(received));
  return new Result<Json>(Failure.within(reply), reply);
}

/** Ends the run with an error. */
export function fail(code: string, message: string): void {
  runFinish({ error: { code, message } });
  throw new Error(message);
}
