import { useEffect, useState } from 'react';

/** Takes a file that is dropped anywhere in the window, and says whether one is over it. */
export function useDrop(onFile: (file: File) => void): boolean {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(
        type,
        (event) => {
          event.preventDefault();
          setOver(type === 'dragover');
          const file = type === 'drop' && event.dataTransfer?.files[0];
          if (file) onFile(file);
        },
        { signal: listening.signal },
      );
    return () => listening.abort();
  });
  return isOver;
}
