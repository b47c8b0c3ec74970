"use strict";

/** A zip archive, without compression, of an object from ASCII file names to texts. */
function zipOf(files) {
  const FIRST_OF_1980 = 0x21;
  const encoder = new TextEncoder();
  const entries = [];
  const directory = [];
  const sizeOf = (parts) => parts.reduce((size, part) => size + part.length, 0);
  for (const [fileName, text] of Object.entries(files)) {
    const name = encoder.encode(fileName);
    const data = encoder.encode(text);
    // Version, flags, method, time, date, checksum, both sizes, and the lengths of name and extras.
    const header = [
      littleEndian(2, 10, 0, 0, 0, FIRST_OF_1980),
      littleEndian(4, crc32(data), data.length, data.length),
      littleEndian(2, name.length, 0),
    ];
    directory.push(littleEndian(4, 0x02014b50), littleEndian(2, 10), ...header);
    directory.push(littleEndian(2, 0, 0, 0), littleEndian(4, 0, sizeOf(entries)), name);
    entries.push(littleEndian(4, 0x04034b50), ...header, name, data);
  }
  const count = Object.keys(files).length;
  const end = [
    littleEndian(4, 0x06054b50),
    littleEndian(2, 0, 0, count, count),
    littleEndian(4, sizeOf(directory), sizeOf(entries)),
    littleEndian(2, 0),
  ];
  return new Blob([...entries, ...directory, ...end], { type: "application/zip" });
}

function littleEndian(width, ...numbers) {
  const byteAt = (_, i) => numbers[Math.floor(i / width)] >>> (8 * (i % width));
  return Uint8Array.from({ length: width * numbers.length }, byteAt);
}

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}
