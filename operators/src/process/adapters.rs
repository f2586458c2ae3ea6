//! Runs each kind of process function as a [`Logic`].

use std::marker::PhantomData;

use tidelink_runtime::Millis;

use super::{
    BroadcastContext, BroadcastProcessFunction, Call, CoProcessFunction,
    KeyedBroadcastProcessFunction, KeyedCoProcessFunction, KeyedContext, KeyedProcessFunction,
    Logic, ProcessContext, ProcessFunction,
};
use crate::stream::{Collector, Either, FnResult};

/// Makes a [`Logic`] of a function. `Kind` tells as which of the six, since one type may be several.
pub struct Adapted<F, Kind>(F, PhantomData<Kind>);

/// The callback that only keyed functions have.
macro_rules! on_timer {
    () => {
        fn on_timer(
            &mut self,
            time: Millis,
            context: &mut KeyedContext<'_, Self::Key>,
            out: &mut Collector<Self::Out>,
        ) -> FnResult {
            self.0.on_timer(time, context, out)
        }
    };
}

/// The one that only the others have.
macro_rules! end_input {
    () => {
        fn end_input(
            &mut self,
            context: &mut ProcessContext<'_>,
            out: &mut Collector<Self::Out>,
        ) -> FnResult {
            self.0.end_input(context, out)
        }
    };
}

/// Defines a kind, the constructor that chooses it, and how a record reaches the function.
macro_rules! adapt {
    ($kind:ident, $new:ident, $function:ident, $key:ty, $input:ty, $callback:ident,
     |$f:ident, $value:ident, $call:ident, $out:ident| $on_element:expr) => {
        pub struct $kind;

        impl<F: $function> Adapted<F, $kind> {
            #[doc = concat!("For a [`", stringify!($function), "`].")]
            pub fn $new(function: F) -> Self {
                Self(function, PhantomData)
            }
        }

        impl<F: $function> Logic for Adapted<F, $kind> {
            type Key = $key;
            type In = $input;
            type Out = F::Out;

            fn on_element(
                &mut self,
                $value: $input,
                $call: Call<'_, $key>,
                $out: &mut Collector<F::Out>,
            ) -> FnResult {
                let $f = &mut self.0;
                $on_element
            }

            $callback!();

            fn close(&mut self) -> FnResult {
                self.0.close()
            }
        }
    };
}

adapt!(Plain, plain, ProcessFunction, (), F::In, end_input, |f, value, call, out| {
    f.process_element(value, &mut call.unkeyed(), out)
});

adapt!(Keyed, keyed, KeyedProcessFunction, F::Key, F::In, on_timer, |f, value, call, out| {
    f.process_element(value, &mut call.keyed(), out)
});

adapt!(Co, co, CoProcessFunction, (), Either<F::In1, F::In2>, end_input, |f, value, call, out| match value {
    Either::Left(value) => f.process_element1(value, &mut call.unkeyed(), out),
    Either::Right(value) => f.process_element2(value, &mut call.unkeyed(), out),
});

adapt!(
    KeyedCo, keyed_co, KeyedCoProcessFunction, F::Key, Either<F::In1, F::In2>, on_timer,
    |f, value, call, out| match value {
        Either::Left(value) => f.process_element1(value, &mut call.keyed(), out),
        Either::Right(value) => f.process_element2(value, &mut call.keyed(), out),
    }
);

adapt!(
    Broadcast, broadcast, BroadcastProcessFunction, (), Either<F::In, F::Broadcast>, end_input,
    |f, value, call, out| match value {
        Either::Left(value) => f.process_element(value, &mut call.unkeyed(), out),
        Either::Right(value) => {
            f.process_broadcast_element(value, &mut BroadcastContext(call.unkeyed()), out)
        }
    }
);

adapt!(
    KeyedBroadcast, keyed_broadcast, KeyedBroadcastProcessFunction, F::Key,
    Either<F::In, F::Broadcast>, on_timer,
    |f, value, call, out| match value {
        Either::Left(value) => f.process_element(value, &mut call.keyed(), out),
        Either::Right(value) => {
            f.process_broadcast_element(value, &mut BroadcastContext(call.unkeyed()), out)
        }
    }
);
