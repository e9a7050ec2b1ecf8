import type { Task } from '../../terminal.ts';
import { shortBytes, shortDuration } from '../../units.ts';
import { colours, oneLine } from './printable.ts';
import type { Output, Screen } from './screen.ts';

const announceAfterMs = 1000;
const bytesEveryMs = 5000;
const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** A task for a log: plain lines, and few of them. */
export function plainTask(title: string, writeLine: (text: string) => void): Task {
  const started = performance.now();
  const describeCopy = copyMeter();
  const announcement = setTimeout(() => writeLine(`${oneLine(title)}...`), announceAfterMs).unref();
  let lastDetail = '';
  let lastBytesAt = started;
  let ended = false;

  const say = (text: string): void => {
    clearTimeout(announcement);
    if (!ended) writeLine(oneLine(`${title}: ${text}`));
  };
  const end = (outcome: string): void => {
    say(`${outcome} (${since(started)})`);
    ended = true;
  };
  return {
    detail(text) {
      if (text !== lastDetail && text !== '') say(text);
      lastDetail = text;
    },
    bytes(done, total) {
      const text = describeCopy(done, total);
      if (performance.now() - lastBytesAt < bytesEveryMs) return;
      lastBytesAt = performance.now();
      say(text);
    },
    succeed: () => end('done'),
    fail: (how = 'failed') => end(how),
  };
}

/** A task for a terminal: one line, redrawn until it ends. */
export function liveTask(title: string, screen: Screen, stderr: Output): Task {
  const started = performance.now();
  const describeCopy = copyMeter();
  let detail = '';
  let copied = '';
  let ended = false;
  let isFolded = false;

  const line = (mark: string, ...parts: string[]): string =>
    oneLine(`${mark} ${[title, ...parts].filter(Boolean).join(': ')} ${colours.dim(`(${since(started)})`)}`);
  const hide = screen.showLive(() =>
    isFolded ? '' : line(spinner.charAt(Math.floor(performance.now() / 100) % spinner.length), detail, copied),
  );
  const end = (mark: string): void => {
    if (ended) return;
    ended = true;
    hide();
    screen.writeLine(stderr, line(mark));
  };
  return {
    detail(text) {
      if (text !== detail) copied = '';
      detail = text;
    },
    bytes(done, total) {
      copied = describeCopy(done, total);
    },
    fold: (folded) => void (isFolded = folded),
    succeed: () => end(colours.green('✓')),
    fail: () => end(colours.red('✗')),
  };
}

/** The rate counts from the first report, since a task may do other work first, and a copy may be resumed. */
function copyMeter(): (done: number, total: number) => string {
  let first: { at: number; done: number } | undefined;
  let last = 0;
  return (done, total) => {
    if (first === undefined || done < last) first = { at: performance.now(), done };
    last = done;
    const seconds = (performance.now() - first.at) / 1000;
    const rate = seconds < 0.2 ? '' : `, ${shortBytes((done - first.done) / seconds)}/s`;
    return `${shortBytes(done)} of ${shortBytes(total)}${rate}`;
  };
}

function since(started: number): string {
  return shortDuration(performance.now() - started);
}
