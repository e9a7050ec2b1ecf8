import type { ContainerLog, LogLine } from '../front/container.ts';

const STACK = [
  'sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller).reconcileHandler',
  '\t/build/vendor/sigs.k8s.io/controller-runtime/pkg/internal/controller/controller.go:324',
];

/** One pod's log, as zap writes it. */
export class OperatorLog implements ContainerLog {
  readonly lines: LogLine[] = [];
  readonly #format: 'json' | 'console';
  readonly #followers = new Set<(line?: LogLine) => void>();

  constructor(format: 'json' | 'console') {
    this.#format = format;
  }

  info(logger: string, msg: string, fields: object = {}): void {
    this.#write('info', logger, msg, fields);
  }

  error(logger: string, msg: string, fields: object): void {
    this.#write('error', logger, msg, fields, STACK);
  }

  follow(listener: (line?: LogLine) => void): () => void {
    this.#followers.add(listener);
    return () => void this.#followers.delete(listener);
  }

  end(): void {
    for (const follower of this.#followers) follower();
  }

  #write(level: string, logger: string, msg: string, fields: object, stack: string[] = []): void {
    const time = new Date();
    const ts = time.toISOString();
    const texts =
      this.#format === 'json'
        ? [
            JSON.stringify({
              level,
              ts,
              logger: logger || undefined,
              msg,
              ...fields,
              stacktrace: stack.join('\n') || undefined,
            }),
          ]
        : [[ts, level.toUpperCase(), logger, msg, JSON.stringify(fields)].filter(Boolean).join('\t'), ...stack];
    for (const text of texts) {
      this.lines.push({ time, text });
      for (const follower of this.#followers) follower({ time, text });
    }
  }
}
