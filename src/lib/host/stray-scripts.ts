import { promisify } from 'node:util';
import { type Connection, sftpPath } from './connection.ts';

const patienceMs = 5000;

/** A script deletes itself as it starts. These may never have started. */
export class StrayScripts {
  readonly #paths = new Set<string>();

  add(path: string): void {
    this.#paths.add(path);
  }

  /** Never fails. What this connection does not live to remove is kept for the next. */
  async remove(connection: Connection): Promise<void> {
    const patience = AbortSignal.timeout(patienceMs);
    const removeOne = async (path: string): Promise<void> => {
      try {
        const { sftp } = await connection.files(patience);
        await connection.during(patience, () => promisify(sftp.unlink.bind(sftp))(sftpPath(path)));
      } catch {
        if (connection.ended.aborted || patience.aborted) return;
      }
      this.#paths.delete(path);
    };
    await Promise.all([...this.#paths].map(removeOne));
  }
}
