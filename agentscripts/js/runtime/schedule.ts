// The callbacks that wait for the guest's virtual clock.

interface Timer {
  id: number;
  due: number;
  order: number;
  /** A timer that was stopped has none. */
  callback?: () => void;
}

/** A binary heap, with the soonest first. */
const queue: Timer[] = [];
const running = new Map<number, Timer>();
let lastOrder = 0;

/** The running timers that keep the run going only until the loop's last line. */
const background = new Set<number>();
let loopEnded = false;

const before = (a: Timer, b: Timer) => (a.due - b.due || a.order - b.order) < 0;

function push(timer: Timer): void {
  let at = queue.length;
  for (; at > 0 && before(timer, queue[(at - 1) >> 1]); at = (at - 1) >> 1) queue[at] = queue[(at - 1) >> 1];
  queue[at] = timer;
}

function pop(): Timer | undefined {
  const [first] = queue;
  const last = queue.pop();
  if (!last || last === first) return first;
  let at = 0;
  for (let child = 1; child < queue.length; at = child, child = 2 * at + 1) {
    if (child + 1 < queue.length && before(queue[child + 1], queue[child])) child++;
    if (before(last, queue[child])) break;
    queue[at] = queue[child];
  }
  queue[at] = last;
  return first;
}

// The steady time stands still during a callback, so the delays alone order the timers that it starts.
export function startTimer(id: number, milliseconds: number, callback: () => void): void {
  stopTimer(id);
  const timer = { id, due: __rssrun.steadyTime() + milliseconds, order: ++lastOrder, callback };
  running.set(id, timer);
  push(timer);
}

export function stopTimer(id: number): void {
  delete running.get(id)?.callback;
  running.delete(id);
  background.delete(id);
}

export function moveToBackground(id: number): void {
  background.add(id);
}

export function endLoop(): void {
  loopEnded = true;
}

export function fireNextTimer(): boolean {
  if (loopEnded && background.size === running.size) return false;
  for (let timer = pop(); timer; timer = pop()) {
    const { id, due, callback } = timer;
    if (!callback) continue;
    stopTimer(id);
    __rssrun.sleepUntil(due);
    callback();
    return true;
  }
  return false;
}
