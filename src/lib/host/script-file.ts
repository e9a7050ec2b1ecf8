import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, win32 } from 'node:path';

export interface ScriptFile {
  /** Where it goes on the host. It deletes itself as it starts. */
  path: string;
  content: Buffer;
  /** Starts each line that is a message from the script. */
  marker: string;
}

const scriptFolder = 'C:\\Windows\\Temp';

/** `payload/lib/stray-scripts.ps1` knows our scripts by this name. */
export function newScriptPath(): string {
  return `${scriptFolder}\\oc-windows-${randomBytes(8).toString('hex')}.ps1`;
}

/** Undefined for a name that is not one of our scripts'. */
export function scriptPathOf(name: string): string | undefined {
  return /^oc-windows-[0-9a-f]{16}\.ps1$/.test(name) ? `${scriptFolder}\\${name}` : undefined;
}

/** It has no quote or variable, so it means the same to cmd and to PowerShell. */
export function commandFor(path: string): string {
  return `powershell.exe -NoProfile -NonInteractive -ExecutionPolicy Bypass -File ${path}`;
}

/** One ASCII file with the script, the libraries that it includes, and its request. */
export function scriptFile(script: string, request: object, ownMarker?: string): ScriptFile {
  const path = newScriptPath();
  const marker = ownMarker ?? `<${win32.basename(path, '.ps1')}>`;
  const included = new Set<string>();
  const content = withIncludes('envelope', included)
    .replace('__MARKER__', marker)
    .replace('__REQUEST__', Buffer.from(JSON.stringify(request)).toString('base64'))
    .replace('#__SCRIPT__', () => withIncludes(script, included));
  return { path, content: Buffer.from(content), marker };
}

/** The text of `payload/<script>.ps1`. A library is put in once, with the indent of the line that asks for it. */
export function withIncludes(script: string, included = new Set<string>()): string {
  const text = readFileSync(join(scriptsFolder(import.meta.dirname), `${script}.ps1`), 'utf8');
  return text.replace(/^( *)#include ([\w-]+)\r?$/gm, (_, indent: string, library: string) =>
    included.has(library) ? '' : indented(withIncludes(`lib/${library}`, included.add(library)), indent),
  );
}

export function indented(text: string, indent: string): string {
  return text.trimEnd().replace(/^(?=.)/gm, indent);
}

/** This module is at another depth in the bundle than in the source. */
function scriptsFolder(from: string): string {
  const folder = join(from, 'payload');
  return existsSync(join(folder, 'envelope.ps1')) || dirname(from) === from ? folder : scriptsFolder(dirname(from));
}
