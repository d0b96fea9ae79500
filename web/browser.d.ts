// In every current browser, but not in the library of TypeScript 4.8.
declare const DecompressionStream: new (format: 'gzip') => TransformStream;
