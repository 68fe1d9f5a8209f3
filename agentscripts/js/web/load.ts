interface Parts {
  blob: typeof import("./parts/blob.ts");
  collation: typeof import("./parts/collation.ts");
  crypto: typeof import("./parts/crypto.ts");
  decoders: typeof import("./parts/decoders.ts");
  encoding: typeof import("./parts/encoding.ts");
  events: typeof import("./parts/events.ts");
  hashes: typeof import("./parts/hashes.ts");
  models: { serve(request: object): Promise<object> | undefined };
  streams: typeof import("./parts/streams.ts");
  url: { URL: typeof URL; URLSearchParams: typeof URLSearchParams };
}

/**
 * Returns another part. An import would bundle a second copy of its classes,
 * and a global may have been replaced by the loop.
 */
export function load<Name extends keyof Parts>(name: Name): Parts[Name] {
  return __rssrun.load(name);
}

/** Makes a DOMException. */
export function exception(name: string, message: string): Error {
  return new (load("events").DOMException)(message, name);
}
