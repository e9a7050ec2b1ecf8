import { createCipheriv, createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Release } from '../release/releases.ts';
import { findTool } from '../windows/tools.ts';

/**
 * A lab `.exe` is the machine's `cat`, padding, and a trailer. Running it holds the file as Windows would, until its
 * stdin closes; the trailer says which behaviour the lab plays meanwhile.
 */
export interface Build {
  /** The file's name in the payload, without `.exe`. Renaming the file does not change what it is. */
  program: string;
  release: Release;
  patch?: string;
  fault?: Fault;
}

/**
 * `no-start` panics before it answers the service manager (1053), and `crash` just after (1067).
 * `idle` is Running and does none of its work.
 */
export type Fault = 'no-start' | 'crash' | 'idle';

const MAGIC = '\nLAB-EXE\n';
const DIGEST_BYTES = 32;

const sha256 = (data: Buffer | string): Buffer => createHash('sha256').update(data).digest();

export function buildExecutable(build: Build): Buffer {
  const trailer = MAGIC + JSON.stringify(build);
  const size = build.program === 'kubelet' ? 2_000_000 : 16_000;
  // A key stream is the same on every run and does not compress, like a real program.
  const padding = createCipheriv('aes-256-ctr', sha256(trailer), Buffer.alloc(16)).update(Buffer.alloc(size));
  const body = Buffer.concat([readFileSync(findTool('cat')), padding, Buffer.from(trailer)]);
  return Buffer.concat([body, sha256(body)]);
}

/** Undefined for a foreign, truncated or damaged file. */
export function readBuild(content: Buffer): Build | undefined {
  const body = content.subarray(0, -DIGEST_BYTES);
  if (!sha256(body).equals(content.subarray(-DIGEST_BYTES))) return undefined;
  return JSON.parse(body.subarray(body.lastIndexOf(MAGIC) + MAGIC.length).toString()) as Build;
}

function rebuild(content: Buffer, change: Partial<Build>): Buffer {
  const build = readBuild(content);
  if (!build) throw new Error('not a program of the lab');
  return buildExecutable({ ...build, ...change });
}

/** The same program with another hash. It works. */
export function patchedProgram(content: Buffer, patch: string = 'patched'): Buffer {
  return rebuild(content, { patch });
}

/** The same program with another hash. It does not work. */
export function brokenProgram(content: Buffer, fault: Fault = 'no-start'): Buffer {
  return rebuild(content, { fault });
}
