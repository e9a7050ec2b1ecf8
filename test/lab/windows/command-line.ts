/** Splits a command line as a Windows program does on starting. */
export function splitCommandLine(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quoted = false;
  for (const [token, slashes] of line.matchAll(/(\\*)"|[^]/g)) {
    if (slashes !== undefined) {
      const escaped = slashes.length % 2 === 1;
      word = (word ?? '') + '\\'.repeat(Math.floor(slashes.length / 2)) + (escaped ? '"' : '');
      if (!escaped) quoted = !quoted;
    } else if (quoted || !/[ \t]/.test(token)) {
      word = (word ?? '') + token;
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}

/** What a program receives from Windows PowerShell 5.1, which drops empty arguments and does not escape quotes. */
export function asPassedByPowerShell(args: string[]): string[] {
  const hasBareSpace = (arg: string): boolean => /\s/.test(arg.replace(/"[^"]*("|$)/g, ''));
  return splitCommandLine(args.map((arg) => (hasBareSpace(arg) ? `"${arg}"` : arg)).join(' '));
}
