# For tapline-host-decode-native.
BBCLASSEXTEND += "native"
