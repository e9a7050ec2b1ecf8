import { createSecureContext } from 'node:tls';
import { parse } from 'yaml';
import type { Disk } from '../windows/disk.ts';
import { parseFlags, peekFlag } from './flags.ts';
import { connectToServices, type Program } from './program.ts';
import { untilStopped } from './waiting.ts';

export const exporter: Program = {
  logFile: ({ args }) => peekFlag(args, 'log.file'),

  async run(context) {
    const { computer, args, release, log } = context;
    const flags = parseFlags(args, {
      required: ['collectors.enabled', ...(release.features.exporterTls ? ['web.config.file'] : [])],
      optional: ['log.level', 'log.file'],
    });
    const service = connectToServices(context, true);
    if (flags.has('web.config.file')) loadTls(computer.disk, flags.get('web.config.file'));
    log.info('Listening on [::]:9182');
    service.reportRunning();
    await untilStopped(context);
  },
};

function loadTls(disk: Disk, webConfig: string): void {
  const config = parse(disk.read(webConfig)) as { tls_server_config?: { cert_file: string; key_file: string } } | null;
  const files = config?.tls_server_config;
  if (!files) throw new Error(`${webConfig} has no tls_server_config`);
  const [cert, key] = [disk.read(files.cert_file), disk.read(files.key_file)];
  try {
    if (!cert || !key) throw new Error('a file is empty');
    createSecureContext({ cert, key });
  } catch (error) {
    throw new Error(`failed to load X509KeyPair: ${(error as Error).message}`, { cause: error });
  }
}
