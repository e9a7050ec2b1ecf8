import type { HostOptions, WindowsHost } from './host.ts';

export function startHost(options: HostOptions): Promise<WindowsHost> {
  return Promise.reject(new Error(`cannot start ${options.name}: hosts are not built yet`));
}
