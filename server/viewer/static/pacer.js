// Paces a loop that asks the server again and again.

export class Pacer {
  #round = new AbortController();

  /** @param {AbortSignal} life also ends the last round */
  constructor(life) {
    life.addEventListener("abort", () => this.hurry());
    document.addEventListener("visibilitychange", () => this.hurry(), { signal: life });
  }

  /** Begins a round. Its signal ends when the next one should begin at once. */
  begin() {
    this.#round = new AbortController();
    return this.#round.signal;
  }

  hurry() {
    this.#round.abort();
  }

  /** @param {number} ms */
  async rest(ms) {
    const { signal } = this.#round;
    if (signal.aborted) return;
    await new Promise((resolve) => {
      signal.addEventListener("abort", resolve);
      setTimeout(resolve, ms);
    });
  }
}
