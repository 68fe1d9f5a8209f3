// Logs each expression with its value, or the name of its error. A loop must log just what Node.js does.

const expressions = String.raw`
new URL("../b?x=1#h", "https://Example.test:443/a/c").href
[new URL("https://Bücher.example/é f?é='#é").href, new URL("http://faß.ＥＸＡＭＰＬＥ。日本").host]
[new URL("http://0x7f.1").host, new URL("http://[0:0::1]:80/").host, new URL("mailto:a@b.test").origin]
["a b", "http://", "http://a b/", "http://a:99999", "http://xn--a.test", "x:", "file:///a"].map((text) => URL.canParse(text))
new URL("nothing")
{ const url = new URL("http://a.test"); url.searchParams.append("q", "a b&é"); url.port = 8; return [url, url.searchParams.size] }
[...new URLSearchParams("?b=%ff+1&a&b=2")]
[URL.name, Object.prototype.toString.call(new URLSearchParams()), Response.name, String(new Headers()), ReadableStream.name]

[...new TextEncoder().encode("aé😀\ud800")]
[0, 1, 2, 3, 6, 7, 9].map((size) => new TextEncoder().encodeInto("aé😀", new Uint8Array(size)))
new TextDecoder().decode(bytes(0xef, 0xbb, 0xbf, 0xed, 0xa0, 0x80, 0xf0, 0x9f, 65, 0xc0, 0x80, 0xe2))
{ const d = new TextDecoder(); return [...new TextEncoder().encode("\ufeffé\ufeff😀")].map((byte) => d.decode(bytes(byte), { stream: true })) }
{ const d = new TextDecoder(); return [d.decode(bytes(65, 0xe2, 0x82), { stream: true }), d.decode(), d.decode(bytes(66).buffer)] }
new TextDecoder("utf8", { fatal: true }).decode(bytes(0xf0, 0x9f, 0x98))
new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes(0xef, 0xbb, 0xbf, 0xef, 0xbf, 0xbd))
[new TextDecoder("latin1").decode(bytes(0xe9)), new TextDecoder("latin1").encoding, new TextDecoder("utf-16be").decode(bytes(0, 65))]
{ const d = new TextDecoder("utf-16le"); return [...[0xff, 0xfe, 0x3d, 0xd8, 0, 0xde, 1].map((byte) => d.decode(bytes(byte), { stream: true })), d.decode()].join("") }
new TextDecoder("utf-16le", { fatal: true }).decode(bytes(0x3d, 0xd8))
new TextDecoder().decode("text")
[btoa("é\0"), atob(" 6Q\nA"), atob("aGk="), atob(btoa("x".repeat(20000))).length]
btoa("😀")
atob("a")

all(ReadableStream.from(["a\ud83d", "\ude00"]).pipeThrough(new TextEncoderStream()).pipeThrough(new TextDecoderStream()))
Promise.all(ReadableStream.from([1, 2]).pipeThrough(new TransformStream({ transform: (n, to) => to.enqueue(n * 2) })).tee().map(all))
{ const seen = []; await ReadableStream.from(["a", "b"]).pipeTo(new WritableStream({ write: (c) => void seen.push(c) }, new CountQueuingStrategy({ highWaterMark: 1 }))); return seen }
{ let why; for await (const _ of new ReadableStream({ pull: (to) => to.enqueue(1), cancel: () => void (why = "cancelled") })) break; return why }
new ReadableStream().pipeTo(new WritableStream(), { signal: AbortSignal.abort() })
new ByteLengthQueuingStrategy({ highWaterMark: 4 }).size(bytes(1, 2))
[...(await new Blob(["abc"]).stream().getReader({ mode: "byob" }).read(new Uint8Array(2))).value]

{ const a = { d: new Date(5), r: /a/gi, m: new Map([[1, new Set([2n])]]), z: -0 }; a.a = a; const b = structuredClone(a); return [b.a === b, b.d, String(b.r), String([...b.m.get(1)]), Object.is(b.z, -0)] }
{ const a = bytes(1, 2, 3), [b, c] = structuredClone([a, a.subarray(1)]); b[1] = 9; return [a[1], [...c]] }
{ const e = structuredClone(Object.assign(new RangeError("m", { cause: [1] }), { x: 1 })); return [e instanceof RangeError, e.message, e.cause, e.x] }
{ const a = new ArrayBuffer(2); return [structuredClone(a, { transfer: [a] }).byteLength, a.byteLength] }
[Object.keys(structuredClone([, 1])), structuredClone(new (class { x = 1; get y() { return 2 } })()), structuredClone(Object("s"))]
structuredClone({ f() {} })
structuredClone(new WeakMap())
structuredClone(Promise.resolve())

{ const t = new EventTarget(), seen = [], f = (e) => seen.push(e.detail); t.addEventListener("x", f, { once: true }); t.addEventListener("x", f); t.dispatchEvent(new CustomEvent("x", { detail: 1 })); t.dispatchEvent(new Event("x")); return seen }
{ const t = new EventTarget(); t.addEventListener("x", { handleEvent(e) { e.preventDefault(); e.stopImmediatePropagation() } }); t.addEventListener("x", () => { throw 1 }); return t.dispatchEvent(new Event("x", { cancelable: true })) }
{ const e = new DOMException("m", "NotFoundError"); return [e instanceof Error, e.code, String(e), new DOMException().name, new DOMException("", "DataCloneError").code] }
{ const c = new AbortController(), s = AbortSignal.any([c.signal]), seen = []; s.onabort = (e) => seen.push(e.type, s.reason); c.abort(null); c.abort(2); return [seen, s.aborted] }
AbortSignal.abort().throwIfAborted()
{ const [soon, late] = [AbortSignal.timeout(1), AbortSignal.timeout(1e9)]; await new Promise((go) => setTimeout(go, 5)); return [soon.reason.name, late.aborted] }
new AbortSignal()

Promise.all(["SHA-1", "sha-256", { name: "SHA-384" }, "SHA-512"].map(async (name) => hex(await crypto.subtle.digest(name, bytes(0, 97).subarray(1)))))
{ const key = await crypto.subtle.importKey("raw", bytes(1), { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]), mac = await crypto.subtle.sign("HMAC", key, bytes(2)); return [hex(mac), await crypto.subtle.verify("HMAC", key, mac, bytes(2)), await crypto.subtle.verify("HMAC", key, mac.slice(0, 31), bytes(2))] }
crypto.subtle.digest("MD5", bytes())
[/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()), new Set(crypto.getRandomValues(new BigUint64Array(3))).size]
crypto.getRandomValues(new Float32Array(1))
{ performance.mark("a", { startTime: 1 }); performance.mark("b", { startTime: 3 }); const spans = [performance.measure("m", "a", "b"), performance.measure("n", { end: "b", duration: 1 })]; performance.clearMarks("a"); return [spans.map((span) => [span.startTime, span.duration]), performance.getEntriesByType("mark").length] }
[typeof performance.now(), Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 1e6]

{ const b = new Blob(["é", bytes(65), new Blob([1])], { type: "A/B" }); return [b.size, b.type, await b.slice(-2).text()] }
{ const f = new FormData(); f.append("a", 1); f.append("b", new Blob(["x"])); f.append("a", 2); f.set("a", new File([], "n")); return [...f].map(([name, file]) => [name, file.name]) }
{ const f = new FormData(); f.append('a"', "1\n"); f.append("b", new Blob(["x"]), "é"); const r = new Response(f); return (await r.text()).replaceAll(r.headers.get("content-type").split("=")[1], "B").trim() }
[...new Headers([["B", " 1 "], ["a", 2], ["b", "3"], ["set-cookie", "x"], ["Set-Cookie", "y"]])]
new Headers({ a: "b\nc" })
new Headers({ "a b": "c" })
{ const r = Response.json({ a: 1 }, { status: 404 }), c = r.clone(); return [await r.json(), r.bodyUsed, c.bodyUsed, c.ok, [...c.headers], await all(c.body.pipeThrough(new TextDecoderStream())), c.bodyUsed] }
{ const r = new Response("a"); await r.text(); return r.text() }
{ const r = new Response(ReadableStream.from([bytes(255), bytes(0)])); return [hex(await r.clone().arrayBuffer()), (await r.blob()).size] }
[new Response().body, await new Response("\ufeffa").text(), Response.error().status, Response.redirect("http://a.test").headers.get("location")]
new Response("a", { status: 204 })
{ const a = new Request("http://a.test/é", { method: "post", body: new URLSearchParams({ a: "é" }), redirect: "manual" }), b = new Request(a.clone()); return [b.url, b.method, b.redirect, [...b.headers], [...(await b.formData())], a.bodyUsed] }
new Request("http://a.test", { body: "x" })
new Request("/relative")
fetch("http://a.test", { signal: AbortSignal.abort() })
{ const r = await fetch("data:text/plain;base64,w6k="); return [r.status, r.headers.get("content-type"), await r.text(), hex(await (await fetch("data:,%ff a")).arrayBuffer())] }

[1234567.891, -0, 1e21, NaN, 0.0005, 12345678901234567890n, [1000, null, day], new Uint16Array([1000, 2])].map((value) => value.toLocaleString())
["en-GB", "de-DE", "fr", "es", "ja-JP", "zh-CN"].map((locale) => (-12345.678).toLocaleString(locale, { style: "currency", currency: "EUR" }))
[{ style: "percent" }, { notation: "compact" }, { maximumFractionDigits: 0 }, { style: "unit", unit: "megabyte", unitDisplay: "long" }].map((options) => [1234.5].toLocaleString("en", options))
[Intl.NumberFormat() instanceof Intl.NumberFormat, new Intl.NumberFormat("de").formatToParts(1.5), [1000].map(new Intl.NumberFormat().format)]
(1).toLocaleString("en", { style: "currency" })
[[1, 2, 3, 11].map((n) => new Intl.PluralRules("en", { type: "ordinal" }).select(n)), new Intl.PluralRules("fr").select(0)]
[new Intl.ListFormat("en").format(["a", "b", "c"]), new Intl.RelativeTimeFormat("de", { numeric: "auto" }).format(-1, "day")]
[day.toLocaleString(), day.toLocaleDateString(), day.toLocaleTimeString(), day.toLocaleString("default", { month: "long" }), new Date(NaN).toLocaleString()]
["en-GB", "en-CA", "de-DE", "fr-FR", "es", "ja", "zh"].map((locale) => [day.toLocaleString(locale), day.toLocaleDateString(locale, { dateStyle: "full" })])
["America/New_York", "Asia/Kolkata", "Australia/Sydney"].map((timeZone) => day.toLocaleString("en-US", { timeZone, timeZoneName: "short" }))
[new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeStyle: "short" }).format(day), Intl.DateTimeFormat().resolvedOptions().timeZone, Intl.DateTimeFormat().resolvedOptions().locale]
day.toLocaleDateString("en", { timeStyle: "short" })
["b", "A", "é", "a", "Z", "e", "_", "10", "9", "ß", "st", "a b", "ab", "я", "ω", "a-b", "Éa", "ø"].sort((a, b) => a.localeCompare(b))
["a10", "a9", "A09b", "a"].sort(new Intl.Collator("de", { numeric: true }).compare)
["a".localeCompare("Á", "en", { sensitivity: "base" }), "é".localeCompare("e\u0301"), "日本a".localeCompare("日本B"), "i".toLocaleUpperCase()]

[typeof Intl.Segmenter, typeof Intl.DateTimeFormat.prototype.formatToParts, typeof window, typeof crypto.subtle.encrypt]
{ const old = fetch; globalThis.fetch = 1; const mine = fetch; fetch = old; return [mine, fetch === old] }
{ Object.defineProperty(globalThis, "TextDecoder", { value: 1 }); globalThis.Intl = 2; return [TextDecoder, await new Blob(["a"]).text(), Intl, (1000).toLocaleString("zh")] }
`;

const helpers = {
  bytes: (...values) => Uint8Array.from(values),
  hex: (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join(""),
  day: new Date("2024-07-26T13:04:05Z"),
  async all(stream) {
    const chunks = [];
    for await (const chunk of stream) chunks.push(chunk);
    return chunks;
  },
};

for (const expression of expressions.split("\n").filter(Boolean)) {
  const evaluate = new Function(...Object.keys(helpers), `return (async () => ${expression})()`);
  const answer = await evaluate(...Object.values(helpers)).then(JSON.stringify, (error) => `throws ${error.name}`);
  console.log(`${answer}   from ${expression}`);
}
