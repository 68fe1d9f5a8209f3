// The part of a run's page that scrolls. It follows a live run until the reader scrolls up, and remembers their place.

import { el } from "./text.js";

export class Scroller {
  content = el("div", "content");
  #latest = el("button", { className: "latest", hidden: true, onclick: () => this.follow() }, "↓ Latest");
  element = el("div", { className: "scroller", tabIndex: -1 }, this.content, this.#latest);
  #following = false;
  #live = false;
  #top = 0;
  /** @type {{ anchor: Element, offset: number, focused: Element | null } | undefined} */ #place;

  constructor() {
    const observer = new ResizeObserver(() => this.#following && this.#toEnd());
    observer.observe(this.content);
    observer.observe(this.element);
    this.element.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.element;
      if (scrollHeight - scrollTop - clientHeight < 8) this.#setFollowing(this.#following || this.#live);
      else if (scrollTop < this.#top) this.#setFollowing(false);
      this.#top = scrollTop;
    };
    // What the reader opens must stay where it is.
    this.content.addEventListener("click", ({ target }) => target instanceof Element && target.closest("summary") && this.#setFollowing(false));
  }

  /** @param {boolean} live whether more may come */
  setLive(live) {
    this.#live = live;
    this.#setFollowing(this.#following);
  }

  follow() {
    this.#setFollowing(true);
    this.#toEnd();
  }

  /** @param {HTMLElement} element */
  reveal(element) {
    this.#setFollowing(false);
    element.scrollIntoView({ block: "start" });
    this.#top = this.element.scrollTop;
  }

  /** Shows the start of element, if the reader is following. */
  attend(/** @type {HTMLElement} */ element) {
    if (this.#following && element.offsetHeight > this.element.clientHeight) this.reveal(element);
  }

  // Rows that are off the screen have only a guessed height, so the place is a row and not a distance.
  remember() {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const hit = document.elementFromPoint(left + width / 2, top + height / 2);
    const anchor = hit && this.content.contains(hit) ? (hit.closest("details") ?? hit) : this.content;
    this.#place = { anchor, offset: anchor.getBoundingClientRect().top, focused: document.activeElement };
  }

  restore() {
    const { anchor, offset = 0, focused } = this.#place ?? {};
    (focused instanceof HTMLElement && this.content.contains(focused) ? focused : this.element).focus({ preventScroll: true });
    this.element.scrollTop = this.#top;
    if (this.#following) this.#toEnd();
    else if (anchor?.isConnected) this.element.scrollTop += anchor.getBoundingClientRect().top - offset;
  }

  /** @param {boolean} following */
  #setFollowing(following) {
    this.#following = following;
    this.#latest.hidden = following || !this.#live;
  }

  #toEnd() {
    this.element.scrollTop = this.element.scrollHeight;
    this.#top = this.element.scrollTop;
  }
}
