// Shares out event streams among tabs. Over HTTP/1.1 a browser has six connections to a server for all
// of them, so only the tabs that were looked at last hold a stream, and the others poll.
// Web Locks would do this, but a page on plain HTTP has none.

const maxStreams = 3;

const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const multiplexed = /^h[23]/.test(navigation?.nextHopProtocol ?? "");
const thisTab = crypto.getRandomValues(new Uint32Array(2)).join();

/** One tab's claim to a stream. It lapses while the tab is hidden. */
export class StreamClaim {
  #channel = new BroadcastChannel("rssrun.streams");
  /** @type {Set<string>} the tabs that have claimed since this one did */ #later = new Set();
  #since = 0;
  #changed;

  /**
   * @param {AbortSignal} signal ends the claim
   * @param {() => void} changed is called when held has changed
   */
  constructor(signal, changed) {
    this.#changed = changed;
    this.#channel.onmessage = ({ data: { tab, since } }) => {
      const isLater = since > this.#since || (since === this.#since && tab > thisTab);
      this.#change(() => (isLater ? this.#later.add(tab) : this.#later.delete(tab)));
    };
    const renew = () => this.#claim(!document.hidden);
    document.addEventListener("visibilitychange", renew, { signal });
    addEventListener("focus", renew, { signal });
    addEventListener("pagehide", () => this.#claim(false), { signal });
    signal.addEventListener("abort", () => {
      this.#claim(false);
      this.#channel.close();
    });
    renew();
  }

  get held() {
    return this.#since > 0 && (multiplexed || this.#later.size < maxStreams);
  }

  /** @param {boolean} wanted */
  #claim(wanted) {
    this.#change(() => {
      this.#since = wanted ? Date.now() : 0;
      this.#later.clear();
    });
    this.#channel.postMessage({ tab: thisTab, since: this.#since });
  }

  /** @param {() => void} edit */
  #change(edit) {
    const before = this.held;
    edit();
    if (this.held !== before) this.#changed();
  }
}
