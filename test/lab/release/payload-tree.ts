import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { imageFiles, type PayloadFile, type PayloadOptions } from './payload.ts';
import type { Release } from './releases.ts';

/** Writes what `/payload` holds in a running operator's pod. */
export async function writePayload(release: Release, dir: string, options: PayloadOptions = {}): Promise<void> {
  const files = imageFiles(release, options);
  const packed = release.features.tarGzPayload;
  for (const file of files) {
    const path = join(dir, file.path);
    await mkdir(dirname(path), { recursive: true });
    if (packed) await writeFile(`${path}.tar.gz`, await tarGz(file));
    else await writeFile(path, file.content);
  }
  if (packed) await writeFile(join(dir, 'sha256sum'), checksums(files));
}

async function tarGz({ path, content }: PayloadFile): Promise<Buffer> {
  const archive = pack();
  archive.entry({ name: basename(path), mtime: new Date(0) }, content);
  archive.finalize();
  const chunks: Buffer[] = [];
  for await (const chunk of archive) chunks.push(chunk as Buffer);
  return gzipSync(Buffer.concat(chunks), { level: 1 });
}

/** The list is made when the image is built: it names the build's own paths, and nothing generated later. */
function checksums(files: PayloadFile[]): string {
  return files
    .filter(({ path }) => !path.startsWith('generated/'))
    .map(({ path, content }) => {
      const hash = createHash('sha256').update(content).digest('hex');
      return `${hash}  /build/windows-machine-config-operator/_output/bin/${basename(path)}\n`;
    })
    .join('');
}
