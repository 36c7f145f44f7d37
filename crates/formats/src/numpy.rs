//! `.npy`: an array with an index for each axis, in their order.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

use npyz::{AutoSerialize, Deserialize, NpyFile, NpyReader, Order, WriteOptions, WriterBuilder};

use crate::Result;
use crate::field::{Fields, Mesh, Precision, Store};

pub fn write(file: File, fields: &Fields) -> Result<()> {
    match fields.mesh.precision {
        Precision::Single => write_as(file, &fields.mesh, fields.values(0).map(|it| it as f32)),
        Precision::Double => write_as(file, &fields.mesh, fields.values(0)),
    }
}

fn write_as<T: AutoSerialize>(
    file: File,
    mesh: &Mesh,
    values: impl Iterator<Item = T>,
) -> Result<()> {
    let (mut file, shape) =
        (BufWriter::new(file), Vec::from_iter(mesh.shape().into_iter().map(|it| it as u64)));
    let mut array =
        WriteOptions::new().default_dtype().shape(&shape).writer(&mut file).begin_nd()?;
    array.extend(values)?;
    array.finish()?;
    Ok(file.flush()?)
}

/// Fills a buffer with the values from this position on.
type Run = Box<dyn FnMut(u64, &mut [f64]) -> Result<()>>;

pub fn read(file: File, mesh: &Mesh, store: Store) -> Result<()> {
    let array = NpyFile::new(BufReader::new(file))?;
    let shape = Vec::from_iter(array.shape().iter().map(|&it| it as usize));
    if !shape.iter().copied().filter(|&it| it != 1).eq(mesh.shape()) {
        return Err(mesh.mismatch(&shape));
    }
    let (order, mut run) = (array.order(), runs(array)?);
    let (layer, shape) = (mesh.stride(0), mesh.shape());
    mesh.load(store, |slab, values| {
        if order == Order::C {
            return run((slab.start * layer) as u64, values);
        }
        let (mut line, fastest) = (vec![0.0; slab.len()], shape[shape.len() - 1]);
        for at in 0..layer {
            let lines_before = at % fastest * (layer / fastest) + at / fastest;
            run((lines_before * shape[0] + slab.start) as u64, &mut line)?;
            values[at..]
                .iter_mut()
                .step_by(layer)
                .zip(&line)
                .for_each(|(value, read)| *value = *read);
        }
        Ok(())
    })
}

fn runs(array: NpyFile<BufReader<File>>) -> Result<Run> {
    macro_rules! try_types {
        ($array:ident: $($type:ty),*) => {$(
            let $array = match $array.try_data::<$type>() {
                Ok(reader) => return Ok(runs_of(reader, |it| it as f64)),
                Err(array) => array,
            };
        )*};
    }
    try_types!(array: f64, f32, i64, i32, i16, i8, u64, u32, u16, u8);
    match array.try_data::<bool>() {
        Ok(reader) => Ok(runs_of(reader, f64::from)),
        Err(array) => {
            Err(format!("its values are {}; save them as float64", array.dtype().descr()).into())
        }
    }
}

fn runs_of<T: Deserialize + 'static>(
    mut reader: NpyReader<T, BufReader<File>>,
    widen: fn(T) -> f64,
) -> Run {
    Box::new(move |start, values| {
        reader.seek_to(start)?;
        values.iter_mut().try_for_each(|value| {
            *value = widen(reader.next().and_then(|it| it.ok()).ok_or("it ends too early")?);
            Ok(())
        })
    })
}
