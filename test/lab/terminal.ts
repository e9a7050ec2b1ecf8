import type { Lab } from './index.ts';
import { waitFor } from './wait.ts';

/** A real pseudo-terminal, with bash in it. It ends with the lab. */
export async function openTerminal(lab: Lab) {
  const socket = ['tmux', '-f', '/dev/null', '-S', `${lab.laptop.home}/tmux`];
  const env = { TERM: 'xterm', NO_COLOR: '', LC_ALL: 'C.UTF-8', SHELL: '/bin/bash' };
  const tmux = (...args: string[]) => lab.run([...socket, ...args], { env });
  lab.start([...socket, '-D'], { env });
  await waitFor(
    'tmux to start',
    async () => (await tmux('-N', 'new-session', '-d', '-x', '150', '-y', '50', 'bash --norc')).code === 0,
  );
  const screen = async () => (await tmux('capture-pane', '-p', '-J')).stdout;
  return {
    tmux,
    screen,
    type: (...keys: string[]) => tmux('send-keys', ...keys),
    shows: (text: RegExp) =>
      waitFor(`the screen to show ${text}`, async () => text.test(await screen()), { timeoutMs: 60_000 }).catch(
        async (error: Error) => Promise.reject(new Error(`${error.message}:\n${await screen()}`)),
      ),
  };
}
