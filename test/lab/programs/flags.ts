export interface FlagRules {
  required?: string[];
  optional?: string[];
  switches?: string[];
}

export interface Flags {
  /** Empty when the flag was not given. */
  get(name: string): string;
  has(name: string): boolean;
}

const FLAG = /^--?([^=]+)(?:=([^]*))?$/;

/** Reads `-name`, `--name=value` and `--name value`, and refuses what the rules do not know. */
export function parseFlags(args: string[], { required = [], optional = [], switches = [] }: FlagRules): Flags {
  const values = new Map<string, string>();
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, name, joined] = FLAG.exec(arg) ?? [];
    if (name === undefined) throw new Error(`unknown command "${arg}"`);
    if (![...required, ...optional, ...switches].includes(name)) throw new Error(`unknown flag: --${name}`);
    const value = joined ?? (switches.includes(name) ? 'true' : rest.shift());
    if (value === undefined) throw new Error(`flag needs an argument: --${name}`);
    values.set(name, value);
  }
  const missing = required.filter((name) => !values.get(name));
  if (missing.length > 0) throw new Error(`required flag(s) "${missing.join('", "')}" not set`);
  return {
    get: (name) => values.get(name) ?? '',
    has: (name) => values.has(name) && values.get(name) !== 'false',
  };
}

/** One flag's value, whatever is wrong with the others. */
export function peekFlag(args: string[], name: string): string | undefined {
  const index = args.findIndex((arg) => FLAG.exec(arg)?.[1] === name);
  return index < 0 ? undefined : (FLAG.exec(args[index] ?? '')?.[2] ?? args[index + 1]);
}
