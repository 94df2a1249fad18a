import { generateKey } from '../../signing/index.ts';
import { EXIT } from '../exit-codes.ts';
import { print, printJson, safe } from '../terminal.ts';

export async function run(_args: string[], { out, json }: { out: string; json?: boolean }): Promise<number> {
  const keyId = generateKey(out);
  if (json) await printJson({ keyId, privateKey: out, publicKey: `${out}.pub` });
  else
    await print(
      safe(
        `Wrote the key ${keyId.slice(0, 16)}. Keep ${out} secret and out of git, and give ${out}.pub to whoever verifies.`,
      ),
    );
  return EXIT.done;
}
