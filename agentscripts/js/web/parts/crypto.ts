import { exception, load } from "../load.ts";
import { bytesOf, kindOf, nameClasses } from "../values.ts";

type Algorithm = string | { name: string; hash?: Algorithm; length?: number };

const nameOf = (algorithm?: Algorithm) => `${typeof algorithm === "object" ? algorithm.name : algorithm}`.toUpperCase();

function unsupported(what: string): Error {
  return exception("NotSupportedError", `crypto.subtle does not support ${what}; it has SHA digests, and HMAC with raw keys`);
}

function hashOf(algorithm?: Algorithm) {
  const hash = load("hashes").hashes.get(nameOf(algorithm));
  if (!hash) throw unsupported(`the hash ${nameOf(algorithm)}`);
  return hash;
}

/** Returns the name of an HMAC algorithm's hash. */
function hmacHash(algorithm: Algorithm): string {
  if (nameOf(algorithm) !== "HMAC") throw unsupported(`the algorithm ${nameOf(algorithm)}`);
  return nameOf(Object(algorithm).hash);
}

const secrets = new WeakMap<CryptoKey, Uint8Array>();

export class CryptoKey {
  readonly type = "secret";
  declare readonly algorithm: { name: "HMAC"; hash: { name: string }; length: number };
  declare readonly extractable: boolean;
  declare readonly usages: string[];
}

function secretOf(key: CryptoKey): Uint8Array {
  const secret = secrets.get(key);
  if (!secret) throw new TypeError("expected a CryptoKey");
  return secret;
}

function authenticate(usage: string, algorithm: Algorithm, key: CryptoKey, data: unknown): Uint8Array {
  hmacHash(algorithm);
  const secret = secretOf(key);
  if (!key.usages.includes(usage)) throw exception("InvalidAccessError", `the key may not be used to ${usage}`);
  return load("hashes").hmac(hashOf(key.algorithm.hash), secret, bytesOf(data));
}

const subtle = {
  async digest(algorithm: Algorithm, data: unknown) {
    return hashOf(algorithm)(bytesOf(data)).buffer;
  },

  async importKey(format: string, data: unknown, algorithm: Algorithm, extractable: boolean, usages: string[]) {
    const hash = { name: hmacHash(algorithm) };
    hashOf(hash);
    if (format !== "raw") throw unsupported(`the key format ${format}`);
    const secret = bytesOf(data).slice();
    const length = secret.length * 8;
    if (length === 0 || (Object(algorithm).length ?? length) !== length) throw exception("DataError", "the key has the wrong length");
    if (usages.length === 0 || usages.some((usage) => usage !== "sign" && usage !== "verify")) {
      throw exception("SyntaxError", "an HMAC key is used to sign or to verify");
    }
    const key = Object.assign(new CryptoKey(), { algorithm: { name: "HMAC", hash, length }, extractable, usages: [...usages] });
    secrets.set(key, secret);
    return key;
  },

  async generateKey(algorithm: Algorithm, extractable: boolean, usages: string[]) {
    const bits = Object(algorithm).length ?? hashOf(hmacHash(algorithm)).blockLen * 8;
    return subtle.importKey("raw", getRandomValues(new Uint8Array(bits / 8)), algorithm, extractable, usages);
  },

  async exportKey(format: string, key: CryptoKey) {
    if (format !== "raw") throw unsupported(`the key format ${format}`);
    if (!key.extractable) throw exception("InvalidAccessError", "the key is not extractable");
    return secretOf(key).slice().buffer;
  },

  async sign(algorithm: Algorithm, key: CryptoKey, data: unknown) {
    return authenticate("sign", algorithm, key, data).buffer;
  },

  async verify(algorithm: Algorithm, key: CryptoKey, signature: unknown, data: unknown) {
    const [expected, given] = [authenticate("verify", algorithm, key, data), bytesOf(signature)];
    return expected.reduce((difference, byte, i) => difference | (byte ^ given[i]), expected.length ^ given.length) === 0;
  },
};

for (const name of ["encrypt", "decrypt", "deriveBits", "deriveKey", "wrapKey", "unwrapKey"]) {
  Object.assign(subtle, { [name]: () => Promise.reject(unsupported(name)) });
}

function getRandomValues<Integers extends ArrayBufferView>(array: Integers): Integers {
  if (!ArrayBuffer.isView(array) || !/int/i.test(kindOf(array))) {
    throw exception("TypeMismatchError", "getRandomValues takes a typed array of integers");
  }
  if (array.byteLength > 65536) throw exception("QuotaExceededError", "getRandomValues fills 65536 bytes at most");
  __rssrun.fillRandom(bytesOf(array));
  return array;
}

function randomUUID(): string {
  const bytes = getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40; // version 4
  bytes[8] = (bytes[8] & 0x3f) | 0x80; // the standard variant
  return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

nameClasses({ CryptoKey });

export const crypto = { getRandomValues, randomUUID, subtle };
