import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureTools } from '../lab/tools.ts';

const RECIPES = {
  'openssh-rsa': 'ssh-keygen -t rsa -b 2048',
  'openssh-ecdsa': 'ssh-keygen -t ecdsa -b 521',
  'openssh-ed25519': 'ssh-keygen -t ed25519',
  'pkcs1-rsa': 'ssh-keygen -t rsa -b 2048 -m PEM',
  'sec1-ecdsa': 'openssl ecparam -genkey -noout -name secp384r1',
  'pkcs8-rsa': 'openssl genpkey -algorithm RSA',
  'pkcs8-ecdsa': 'openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256',
  'pkcs8-ed25519': 'openssl genpkey -algorithm ED25519',
};

/** Fresh keys from the real programs, each also with CRLF line ends. Their public halves are not worked out by the plugin. */
export async function keyFormats(folder: string): Promise<{ file: string; publicLine: string }[]> {
  const bin = await ensureTools();
  const run = (program: string, ...args: string[]) => execFileSync(join(bin, program), args, { stdio: 'pipe' });
  return Object.entries(RECIPES).flatMap(([name, recipe]) => {
    const file = join(folder, name);
    const [program, ...args] = recipe.split(' ');
    run(program, ...args, ...(program === 'openssl' ? ['-out', file] : ['-q', '-N', '', '-f', file]));
    const ed25519 = () =>
      Buffer.concat([
        Buffer.from('\0\0\0\x0bssh-ed25519\0\0\0\x20'),
        run('openssl', 'pkey', '-in', file, '-pubout', '-outform', 'DER').subarray(-32),
      ]);
    const publicLine =
      name === 'pkcs8-ed25519'
        ? `ssh-ed25519 ${ed25519().toString('base64')}`
        : run('ssh-keygen', '-y', '-f', file).toString().trim().split(' ').slice(0, 2).join(' ');
    writeFileSync(`${file}-crlf`, readFileSync(file, 'utf8').replaceAll('\n', '\r\n'));
    return [file, `${file}-crlf`].map((file) => ({ file, publicLine }));
  });
}
