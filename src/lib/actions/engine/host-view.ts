import { describeProgress, describeTimeLeft } from '../../fleet/model/runs.ts';
import type { Task, Terminal } from '../../terminal.ts';
import type { Tally } from './tally.ts';

/** How one host's progress is shown. */
export interface HostView {
  begin(summary: string): Task;
  /** `onOtherRun` marks a wait that the user would not expect, which is always shown. */
  waiting(reason: string, onOtherRun?: boolean): void;
  end(failed: boolean): void;
}

const nothing = (): void => undefined;

/** `full` has a line for each change, and `kubectl` shows only what is being waited for. */
export function hostView(terminal: Terminal, name: string, style: 'full' | 'one line' | 'kubectl'): HostView {
  if (style === 'one line') return oneLineView(terminal.begin(name));
  let last = '';
  const note = (text: string): void => {
    if (text !== last && text !== '') terminal.note(text);
    last = text;
  };
  return {
    begin: (summary) =>
      style === 'full' ? terminal.begin(summary) : { detail: note, bytes: nothing, succeed: nothing, fail: nothing },
    waiting: (reason, onOtherRun) => (onOtherRun ? note(reason) : undefined),
    end: nothing,
  };
}

function oneLineView(line: Task): HostView {
  return {
    begin(summary) {
      line.fold?.(false);
      line.detail(summary);
      const detail = (text: string): void => line.detail(text ? `${summary}: ${text}` : summary);
      return { detail, bytes: (done, total) => line.bytes(done, total), succeed: nothing, fail: nothing };
    },
    waiting(reason, onOtherRun) {
      line.fold?.(!onOtherRun);
      line.detail(reason);
    },
    end: (failed) => (failed ? line.fail() : line.succeed()),
  };
}

/** Keeps a line for the whole run below those of its hosts. Gives the way to end it. */
export function showRollout(terminal: Terminal, tally: Tally): () => void {
  const line = terminal.begin('Rollout');
  const show = (): void => line.detail(describeProgress(tally.progress) + describeTimeLeft(tally.progress.secondsLeft));
  const timer = setInterval(show, 60_000).unref();
  tally.onChange = show;
  show();
  return () => {
    const { done, total } = tally.progress;
    clearInterval(timer);
    if (done === total) line.succeed();
    else line.fail();
  };
}
