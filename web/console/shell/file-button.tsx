import type { ReactNode } from 'react';

export function FileButton({ onFile, children }: { onFile(file: File): void; children: ReactNode }) {
  return (
    <label className="button">
      {children}
      <input
        type="file"
        className="visually-hidden"
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) onFile(file);
          // This lets the user choose the same file again after fixing it.
          target.value = '';
        }}
      />
    </label>
  );
}
